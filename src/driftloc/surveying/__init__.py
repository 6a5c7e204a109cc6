"""Records a survey from live sources, as a page directs."""
