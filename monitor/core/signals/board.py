"""The former name of the state of signals."""

from monitor.core.signals.tracked import SignalState

Board = SignalState
