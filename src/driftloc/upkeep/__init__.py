"""What is learnt from traffic after the survey, and the alarm."""
