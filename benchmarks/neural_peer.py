"""Sentence-transformers in a process of its own. It does a job for each line that it reads.

Usage: python neural_peer.py MODEL default|onnx-int8 SCRATCH
"""

import json
import sys
from pathlib import Path

import numpy as np
import sentence_transformers as st

name, back_end, scratch = sys.argv[1:]
kind = st.CrossEncoder if name.startswith("cross-encoder/") else st.SentenceTransformer
replies, sys.stdout = sys.stdout, sys.stderr
if back_end == "default":
    model = kind(name, device="cpu")
else:
    folder = Path(scratch, name)
    (exported := kind(name, backend="onnx")).save_pretrained(str(folder))
    st.export_dynamic_quantized_onnx_model(exported, "avx512_vnni", str(folder))
    settings = {"file_name": "onnx/model_qint8_avx512_vnni.onnx"}
    model = kind(str(folder), backend="onnx", model_kwargs=settings)

for line in sys.stdin:
    inputs = json.loads(line)
    results = model.predict(inputs) if kind is st.CrossEncoder else model.encode(inputs)
    np.save(Path(scratch, f"{back_end}.npy"), results)
    print("done", file=replies, flush=True)
