PreProcess:
  transform_ops:
  - NormalizeImage:
      mean: [0.4059999883174896, 0.4560000002384186, 0.48500001430511475]
      std: [0.22499999403953552, 0.2239999920129776, 0.2290000021457672]
PostProcess: {name: DBPostProcess, thresh: 0.5, box_thresh: 0.68, unclip_ratio: 1.5}
