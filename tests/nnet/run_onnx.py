"""run_onnx.py GRAPH.onnx IN OUT: runs the frames of IN through ONNX Runtime as one stream. Both are bare float32."""

import sys

import numpy as np
import onnxruntime


def main(graph: str, source: str, target: str) -> None:
    session = onnxruntime.InferenceSession(graph)
    first, *states = session.get_inputs()
    feed = {state.name: np.zeros(state.shape, np.float32) for state in states}
    with open(target, "wb") as out:
        for frame in np.fromfile(source, np.float32).reshape(-1, *first.shape):
            result, *later = session.run(None, {first.name: frame, **feed})
            feed = dict(zip(feed, later, strict=True))
            out.write(result.tobytes())


if __name__ == "__main__":
    main(*sys.argv[1:])
