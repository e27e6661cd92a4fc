"""What a finished AMR parse says of itself: its proof, its confidence, and the words it dropped."""
