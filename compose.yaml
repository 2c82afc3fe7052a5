# Pagehand with its MCP bridge, on PostgreSQL. docs/mcp.md says how to start it.
name: pagehand

services:
  pagehand:
    build: .
    restart: unless-stopped
    # Loopback only, since visitors are anonymous. To publish it, verify them with a JWT instead.
    ports: ["127.0.0.1:${PAGEHAND_PORT:-8000}:8000"]
    environment:
      PAGEHAND_MCP: "true"
      PAGEHAND_ANONYMOUS: "true"
      PAGEHAND_ALLOW_ORIGIN: ${PAGEHAND_ALLOW_ORIGIN:?List the origins of your pages, with commas between them}
      PAGEHAND_STORE: postgresql://pagehand@database/pagehand
      PGPASSWORD: &password ${POSTGRES_PASSWORD:?Choose a password for the database}
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    depends_on:
      database:
        condition: service_healthy

  database:
    image: postgres:17
    restart: unless-stopped
    user: postgres
    environment:
      POSTGRES_USER: pagehand
      POSTGRES_PASSWORD: *password
    volumes: ["database:/var/lib/postgresql/data"]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    healthcheck:
      # Over TCP, which the image's temporary first-run server does not answer.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, pagehand]
      interval: 2s
      retries: 30

volumes:
  database:
