# Runs `indexwatch serve`. docs/install.md has the steps.

# Without it the volume is named after this folder, and a new release's folder would start with no data.
name: indexwatch

services:
  indexwatch:
    build: .
    restart: unless-stopped
    ports:
      # Loopback only: it speaks plain HTTP, and Docker's published ports bypass the host's firewall.
      - "127.0.0.1:${INDEXWATCH_PORT:-8080}:8080"
    environment:
      INDEXWATCH_PUBLIC_URL: ${INDEXWATCH_PUBLIC_URL:-}
      INDEXWATCH_LOG_LEVEL: ${INDEXWATCH_LOG_LEVEL:-}
      INDEXWATCH_ALLOW_PRIVATE_HOSTS: ${INDEXWATCH_ALLOW_PRIVATE_HOSTS:-}
    volumes:
      - data:/data
    # On SIGTERM it saves the inspections under way, each of which may take 90 s.
    stop_grace_period: 2m
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

volumes:
  data:
