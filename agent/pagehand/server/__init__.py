"""The HTTP side: routes, transports, identity and spending."""
