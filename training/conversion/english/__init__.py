"""CCGbank's conventions for English, from Penn tags, features and enhanced dependencies."""
