# Stanchion for a team. docs/deploying.md has the steps; other settings go in .env beside the two passwords.

x-stanchion: &stanchion
  build: .
  init: true
  env_file: [{ path: .env, required: false }]
  environment:
    STANCHION_DATABASE_URL: postgresql://stanchion:${POSTGRES_PASSWORD:?put POSTGRES_PASSWORD in .env}@postgres/stanchion
    STANCHION_BROKER_URL: redis://:${REDIS_PASSWORD:?put REDIS_PASSWORD in .env}@redis/0
  volumes: [files:/data]

x-running: &running
  <<: *stanchion
  restart: unless-stopped
  stop_grace_period: 30s
  depends_on:
    migrate: { condition: service_completed_successfully }
    redis: { condition: service_healthy }

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: stanchion
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?put POSTGRES_PASSWORD in .env}
    volumes: [database:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, stanchion]
      interval: 5s
      start_period: 30s

  redis: # holds nothing that matters, so it has no volume
    image: redis:8
    restart: unless-stopped
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?put REDIS_PASSWORD in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?put REDIS_PASSWORD in .env}
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s

  migrate:
    <<: *stanchion
    command: [migrate]
    depends_on:
      postgres: { condition: service_healthy }

  api:
    <<: *running
    command: [serve, --host, 0.0.0.0, --no-worker]
    ports: ["${PUBLISH:-127.0.0.1:8000}:8000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/readyz')"]
      interval: 10s
      start_period: 30s

  worker:
    <<: *running
    command: [worker]
    healthcheck:
      test: [CMD, stanchion, ready]
      interval: 60s
      start_period: 30s

volumes:
  database:
  files:
