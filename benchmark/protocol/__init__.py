"""The PaSBench paper's protocol: the whole sequence at once, many times. It counts no false alarms."""
