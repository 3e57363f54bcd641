"""A large workbook takes up to a minute to write, so the writer must stop when its call is cancelled."""

import pytest

from ordina.core.runtime.progress import OperationCancelledError, ProgressMonitor, use_progress_monitor
from ordina.io.table_writers import write_tables_xlsx


def test_cancellation_stops_the_workbook_writer():
    monitor = ProgressMonitor()
    monitor.is_cancelled = True
    with use_progress_monitor(monitor), pytest.raises(OperationCancelledError):
        write_tables_xlsx({"values": {"value": [1.0, 2.0]}})
