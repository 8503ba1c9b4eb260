"""Plain, slow twins of the fast code. They share nothing with it but their inputs."""
