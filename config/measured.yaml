# The TCLab study on a measured log: by default the 48 hours that Joshua Hammond, the paper's first
# author, published under the MIT licence. For a copy of it, or a log of your own, set `path`.
study: measured
systems: [tclab]

system:
  tclab:
    targets: [measured]
    target:
      measured:
        log:
          path: null # a file or a list of files; it takes the place of the download
          url: https://raw.githubusercontent.com/joshuaeh/Subset-Extended-Kalman-Filter/5c04fe384937846f3e12b0328f22ad349101932e/transfer/tclab/data/tclab_real_data_48h.csv
          sha256: 60d3146d6fd0fc59c72bf9c5b7deea6efbe343643e3f4d473254e547985ba539
        starts: [0, 1700, 3400, 5100, 6800] # samples of 10 s
        test_start: 8640 # day 2
    sizes: [0.5, 1, 4]
    replicates: 5
    pool: 1440
    test: 8640

extensions:
  further: []
