"""Texts that a model is tried on: questions, each with its answer, on unrelated subjects."""

PROBES = (
    ("when do hedgehogs hibernate", "They sleep under dry leaves from November until March."),
    ("printer shows error 1042", "Open the rear tray, remove the jammed sheet, and switch it on."),
    ("side effects of aspirin", "In high doses it may cause ulcers and bleeding in the stomach."),
    ("why did interest rates rise", "The central bank acted on Tuesday to hold down inflation."),
    ("who won the cup final", "A header in the last minute gave the visitors their first title."),
    ("how long to knead dough", "Work it for ten minutes, until it is smooth and springs back."),
    ("notice period of a lease", "Either party may end this agreement in writing within 30 days."),
    ("how are black holes formed", "A massive star collapses once its core has run out of fuel."),
)
