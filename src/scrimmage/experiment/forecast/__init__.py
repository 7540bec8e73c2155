"""What each architecture would spend on recorded conversations, worked out with no model."""
