import signal
import sys

from petquant.cli.main import main

signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that Cancel leaves no half-written file
sys.exit(main())
