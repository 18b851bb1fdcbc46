"""The web console: pages rendered on the server, whose actions call the JSON routes."""
