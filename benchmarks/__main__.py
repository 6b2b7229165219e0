import sys

import benchmarks
from evals import programs

for _, main in programs(benchmarks, sys.argv[1:]):
    main()
