import sys

from scrimmage.cli.main import main

sys.exit(main())
