FROM python:3.13-slim

WORKDIR /opt/frontdesk
COPY pyproject.toml requirements.lock README.md LICENSE ./
COPY src src
# The lock also pins the development tools. As constraints, it pins only what gets installed.
RUN pip install --no-cache-dir --constraint requirements.lock ".[documents,postgres]" \
    && useradd --create-home frontdesk \
    && install -d -o frontdesk -m 700 /data

USER frontdesk
ENV FRONTDESK_DATA_DIR=/data HF_HOME=/data/models
VOLUME /data
WORKDIR /etc/frontdesk
EXPOSE 8000
ENTRYPOINT ["frontdesk"]
CMD ["serve", "--host", "0.0.0.0"]
