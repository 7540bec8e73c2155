"""What runs inside the sandbox. It cannot see the rest of scrimmage, so its imports are relative."""
