# From the repository's root: docker build -f examples/deploy/Dockerfile -t sheetcast .
FROM python:3.11-slim AS build
ARG EXTRAS=postgres,s3
COPY . /source
RUN python -m venv /opt/sheetcast && /opt/sheetcast/bin/pip install --no-cache-dir "/source[${EXTRAS}]"

FROM python:3.11-slim
# Install here whatever your renderer or command lane needs.
COPY --from=build /opt/sheetcast /opt/sheetcast
RUN useradd --uid 1000 --create-home sheetcast
ENV PATH=/opt/sheetcast/bin:$PATH PYTHONUNBUFFERED=1
USER 1000
WORKDIR /project
ENTRYPOINT ["sheetcast"]
CMD ["run"]
