"""Text as the bytes that are stored."""


def encode(text: str) -> bytes:
    """UTF-8, extended to the lone surrogates that cut-off JSON and odd file names bring."""
    return text.encode("utf-8", "surrogatepass")


def decode(data: bytes | bytearray | memoryview) -> str:
    return str(data, "utf-8", "surrogatepass")


def legible(name: str) -> str:
    """A file's name or a command's argument, with the UTF-8 in it that the locale left unread."""
    return name.encode("utf-8", "surrogateescape").decode("utf-8", "surrogateescape")
