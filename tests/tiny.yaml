# Laid over params.yaml, these run the whole chain in seconds.
simulator: {columns: 4, rows: 3, spacing: 3.0, packets: 120, test_packets: 80, test_points: 4, days: [1, 7]}
train: {network_folds: 2, epochs: 1, batch: 8, device: cpu}
network: {channels: 8, blocks: 1}
gradcam: {windows: 16, random_masks: 2}
latency: {windows: [10, 40], repeats: 2}
diagnostics: {splits: 2, pairs: 4}
audit: {epochs: 1, channels: 8}
baselines: {patience: 1, most_epochs: 3}
ablations: {packets: 100, windows: [10]}
transfer: {points: [3, 5], draws: 2}
drift: {draws: 2, epochs: 1}
walks: {floors: 1, lanes: 4, grid: 3, tests: 4, flats: 1, stays: 2, stay_s: 10}
tracking: {speeds: [-1]}
calibration: {points: [4], tests: 3, simulated_packets: 20, kept: [0.7], splits: [0.01]}
