"""Transport for many machines: publishers, workers and a collector round NATS JetStream.

    publisher ─▶ a lane for each stream ─▶ any worker ─▶ outcomes ─▶ collector ─▶ journal

A lane gives out one message at a time. The worker that gets it loads the lane's state, plays the message
through the same engine as `monitor watch`, saves the state together with the outcome, publishes the
outcome, and only then acknowledges. Whoever gets that message again finds the outcome, and asks no model.
"""
