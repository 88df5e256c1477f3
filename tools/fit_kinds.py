"""Fit the classifier of track kinds, vtspot/layout/kinds.json, on simulated tracks."""

import argparse
import json
import math

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from vtspot.layout import kinds
from vtspot.synthesis.tracks import TrackSimulator

WEIGHT_DECAY = 1.5e-4


def fit_stage(
    features: np.ndarray, labels: np.ndarray, weights: np.ndarray, hidden_size: int
) -> kinds.Stage:
    """Fit a perceptron on standardized features, and fold the standardization into it."""
    mean, std = features.mean(axis=0), features.std(axis=0)
    inputs = ((features - mean) / std).astype(np.float32)
    targets = np.eye(len(kinds.KINDS), dtype=np.float32)[labels]
    sample_weights = (weights / weights.sum()).astype(np.float32)[:, None]
    shapes = {
        "hidden_weight": (len(mean), hidden_size),
        "hidden_bias": (hidden_size,),
        "output_weight": (hidden_size, len(kinds.KINDS)),
        "output_bias": (len(kinds.KINDS),),
    }
    offsets = np.cumsum([math.prod(shape) for shape in shapes.values()])

    def unpack_parameters(vector: np.ndarray) -> dict[str, np.ndarray]:
        parts = np.split(vector.astype(np.float32), offsets[:-1])
        return {name: part.reshape(shapes[name]) for name, part in zip(shapes, parts)}

    def compute_loss(vector: np.ndarray) -> tuple[float, np.ndarray]:
        """Return the regularized cross entropy and its gradient."""
        stage = unpack_parameters(vector)
        hidden = np.maximum(inputs @ stage["hidden_weight"] + stage["hidden_bias"], 0)
        log_probabilities = log_softmax(hidden @ stage["output_weight"] + stage["output_bias"], 1)
        loss = -(sample_weights * targets * log_probabilities).sum(dtype=float)
        d_logits = sample_weights * (np.exp(log_probabilities) - targets)
        d_hidden = d_logits @ stage["output_weight"].T * (hidden > 0)
        parts = inputs.T @ d_hidden, d_hidden.sum(axis=0), hidden.T @ d_logits, d_logits.sum(axis=0)
        gradient = np.concatenate([part.ravel() for part in parts])
        return loss + WEIGHT_DECAY / 2 * vector @ vector, gradient + WEIGHT_DECAY * vector

    initial = np.random.default_rng(0).normal(0, 0.1, offsets[-1])
    optimum = minimize(compute_loss, initial, method="L-BFGS-B", jac=True, options={"maxiter": 300})
    parameters = unpack_parameters(optimum.x)
    parameters["hidden_weight"] /= std[:, None]
    parameters["hidden_bias"] -= mean @ parameters["hidden_weight"]
    return {name: array.astype(float).round(3).tolist() for name, array in parameters.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--video-count", type=int, default=3000)
    parser.add_argument("--hidden-size", type=int, default=24)
    args = parser.parse_args()
    results = (TrackSimulator(seed).simulate_video() for seed in range(args.video_count))
    videos = [(result, lines) for result in results if (lines := kinds.collect_lines(result))]
    all_lines = [line for _, lines in videos for line in lines]
    labels = np.array([kinds.KINDS.index(line.tracks[0].kind) for line in all_lines])
    # Short videos have few lines, and are the hard ones.
    weights = np.array([len(lines) ** -0.5 for _, lines in videos for _ in lines])
    split = int(0.9 * len(labels))

    stages = []
    probabilities: list = len(videos) * [None]
    for _ in range(2):
        features = [kinds.extract_features(*video, p) for video, p in zip(videos, probabilities)]
        stage = fit_stage(
            np.vstack(features)[:split], labels[:split], weights[:split], args.hidden_size
        )
        stages.append(stage)
        probabilities = [kinds.predict_probabilities(stage, rows) for rows in features]
        confusion = np.zeros(2 * [len(kinds.KINDS)], int)
        np.add.at(confusion, (labels[split:], np.vstack(probabilities)[split:].argmax(axis=1)), 1)
        print(f"Held-out confusion matrix, rows true {kinds.KINDS}:\n{confusion}")
    kinds.PARAMETER_PATH.write_text(json.dumps(stages, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
