# One server, two workers and PostgreSQL, behind Caddy for HTTPS. See docs/deploy.md.

x-frontdesk: &frontdesk
  build: .
  restart: unless-stopped
  stop_grace_period: 45s
  env_file: .env
  environment:
    FRONTDESK_DATABASE_URL: postgresql://frontdesk:${POSTGRES_PASSWORD:?set it in .env}@database/frontdesk
    # Only Caddy can reach the server, so its word on the client's address is good.
    FORWARDED_ALLOW_IPS: "*"
  volumes:
    - ./frontdesk.toml:/etc/frontdesk/frontdesk.toml:ro
    - data:/data
  depends_on:
    database:
      condition: service_healthy

services:
  server:
    <<: *frontdesk
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/healthz')"]
      start_period: 30s

  worker:
    <<: *frontdesk
    command: worker
    deploy:
      replicas: 2

  database:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: frontdesk
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, frontdesk]
      interval: 2s

  proxy:
    image: caddy:2
    restart: unless-stopped
    command: caddy reverse-proxy --from ${DOMAIN:?set it in .env} --to server:8000
    ports: ["80:80", "443:443"]
    volumes:
      - certificates:/data

volumes:
  data:
  database:
  certificates:
