"""Every method against its fastest peers, over a ladder of shapes and kinds of data."""
