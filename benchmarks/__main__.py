import gc
import sys

import benchmarks
from evals import programs

for _, main in programs(benchmarks, sys.argv[1:]):
    gc.freeze()  # A search of all that is imported would stop the simulated services for up to 100 ms.
    main()
