"""Other people's files: containers give named arrays, key names give them roles, and a layout makes episodes."""
