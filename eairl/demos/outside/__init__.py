"""Other people's files, on their way to episodes.

`folders` lists the logs, `containers` opens each as named arrays, and `keys` and `source` give those their roles.
`layouts` lays all of them out as one kind of `table`, in which `boundaries` finds the episodes.
"""
