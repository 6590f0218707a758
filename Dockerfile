FROM python:3.11-slim AS build
COPY . /src
RUN python -m venv /opt/berthline \
    && /opt/berthline/bin/pip install --no-cache-dir -c /src/constraints.txt /src

FROM python:3.11-slim
RUN useradd --uid 1000 --create-home berthline && install -d -o berthline -m 700 /data
COPY --from=build /opt/berthline /opt/berthline
ENV PATH=/opt/berthline/bin:$PATH \
    BERTHLINE_DATA_DIR=/data \
    BERTHLINE_HOST=0.0.0.0
USER 1000
EXPOSE 9080
ENTRYPOINT ["berthline"]
CMD ["up"]
