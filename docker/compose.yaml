# docs/guide/deployment.md explains this file. Settings go in .env beside it; .env.example shows how.
name: webrec

x-webrec: &webrec
  image: webrec:local
  pull_policy: never
  restart: unless-stopped
  init: true
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  tmpfs: [/tmp]
  volumes: ["data:/data"]
  env_file:
    - {path: .env, required: false}
  environment:
    DATABASE_URL: postgres://webrec:${POSTGRES_PASSWORD:?set it in docker/.env}@postgres/webrec
    REDIS_URL: redis://redis:6379/0

x-background: &background
  <<: *webrec
  depends_on:
    web: {condition: service_healthy}
  healthcheck:
    test: ["CMD-SHELL", "find /tmp/pulse -mmin -1 | grep -q ."]
    interval: 15s
    start_period: 60s

services:
  web:
    <<: *webrec
    build:
      context: ..
      dockerfile: docker/Dockerfile
      args:
        EXTRAS: ${EXTRAS:-s3}
    command: [web, --host, 0.0.0.0]
    # Only this machine, and so only its TLS proxy, reaches the port.
    ports: ["127.0.0.1:8000:8000"]
    depends_on:
      postgres: {condition: service_healthy}
      redis: {condition: service_healthy}
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/healthz?only=web')"]
      interval: 10s
      start_period: 120s

  worker:
    <<: *background
    command: [worker, --pulse, /tmp/pulse]

  sweeper:
    <<: *background
    command: [sweeper, --pulse, /tmp/pulse]

  postgres:
    image: postgres:17
    restart: unless-stopped
    command: [postgres, -c, max_connections=300]
    shm_size: 256mb
    environment:
      POSTGRES_USER: webrec
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in docker/.env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, since the server that sets up a new volume answers only on its socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, webrec]
      interval: 5s
      retries: 12

  redis:
    image: redis:7
    restart: unless-stopped
    # It needs no volume: it only wakes workers, and the jobs themselves are in PostgreSQL.
    command: [redis-server, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

volumes:
  data:
  postgres:
