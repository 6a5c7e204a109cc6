# Figures quoted from the original write-up. reports/studies.html sets each beside what the data gives.
mde_m: {unpinned: 0.60, pinned: 0.92}
benchmark: {mde_m: 1.39}
latency: {window: 40, inference_ms: 30.5, longer_window: 70, extra_ms: 0.24}
drift:
  none: {covariance_distance: 767.1, discriminator: 0.976}
  mean: {covariance_distance: 767.1, discriminator: 0.609}
  coral: {covariance_distance: 3.6, discriminator: 0.476}
forensics:
  AP1: {dc_is_maximum: 0.580, dc_median: 3431, papr_p95: 4.49, coherence: 0.927, retrieval: 0.500}
  AP2: {dc_is_maximum: 0.959, dc_median: 3661, papr_p95: 4.55, coherence: 0.938, retrieval: 0.538}
  AP3: {dc_is_maximum: 0.632, dc_median: 3614, papr_p95: 4.38, coherence: 0.936, retrieval: 0.500}
  AP4: {dc_is_maximum: 0.998, dc_median: 5138, papr_p95: 4.89, coherence: 0.933, retrieval: 0.750}
  AP5: {dc_is_maximum: 0.997, dc_median: 5203, papr_p95: 3.93, coherence: 0.936, retrieval: 0.500}
  AP6: {dc_is_maximum: 0.997, dc_median: 3924, papr_p95: 3.98, coherence: 0.935, retrieval: 0.571}
