# Reads PROJECT_DIR, POSTGRES_PASSWORD and the secrets from a .env file beside this one: see docs/deploy.md.
services:
  sheetcast:
    build:
      context: ../..
      dockerfile: examples/deploy/Dockerfile
    user: "${PROJECT_OWNER:-1000:1000}"
    volumes:
      - type: bind
        source: "${PROJECT_DIR:?the folder that holds sheetcast.toml}"
        target: /project
    env_file: .env
    environment:
      SHEETCAST_LEDGER_URL: "postgresql://sheetcast:${POSTGRES_PASSWORD:?letters and digits only}@ledger/sheetcast"
    depends_on:
      ledger:
        condition: service_healthy
    init: true  # Reaps what a killed renderer leaves behind.
    stop_grace_period: 40s  # sheetcast stops within 30 seconds; Docker would kill it after 10.
    restart: unless-stopped
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

  ledger:
    image: postgres:17
    environment:
      POSTGRES_USER: sheetcast
      POSTGRES_PASSWORD: "${POSTGRES_PASSWORD:?letters and digits only}"
    volumes:
      - ledger:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, because the server that sets up a new volume answers on the socket and then restarts.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=sheetcast]
      interval: 5s
      retries: 12
    restart: unless-stopped

volumes:
  ledger:
