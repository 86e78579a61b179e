"""`python -m sekf_transfer` is the `sekf-transfer` command."""

from sekf_transfer.cli import main

raise SystemExit(main())
