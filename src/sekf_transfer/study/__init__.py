"""The study's design, data sets and files. Only `config`, `system` and `schema` need pydantic."""
