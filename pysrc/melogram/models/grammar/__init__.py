"""The family of probabilistic grammars, which are written in Prolog."""
