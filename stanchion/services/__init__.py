"""One function a use case: the only place that joins storage to statistics."""
