# The paper's 150 TCLab trials on the authors' week-long log.
#
# NEVER RUN: we have no copy of that log. It is transfer/tclab/data/tclab_measured_data.csv in
# github.com/joshuaeh/Subset-Extended-Kalman-Filter; `git hash-object` gives
# e72322901d7e761d31a85248252bc8f0e6c98fb9. Look at it with `sekf-transfer inspect` first.
study: measured-week
systems: [tclab]

system:
  tclab:
    targets: [measured]
    target:
      measured:
        log:
          path: tclab_measured_data.csv
          time: dt # the wall clock
          start: 0h # the authors begin on 2025-10-01: give the time from the first row to then
        # These count the samples that were read. If gaps leave fewer than seven days of them, the
        # design is refused with the numbers: shorten `test` by what is missing.
        starts: [0, 8640, 17280, 25920, 34560]
        test_start: 43200
    test: 17280

extensions:
  further: []
