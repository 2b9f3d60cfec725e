"""What the test_edges modules share: hostile inputs, and a child process in which to try them."""
