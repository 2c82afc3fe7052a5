# The widget is compiled first, so that the package's build needs no Node.
FROM node:22-slim AS widget
WORKDIR /source/widget
COPY widget/package.json widget/package-lock.json widget/.npmrc ./
RUN npm ci
COPY widget/ ./
RUN npm run build

FROM python:3.11-slim AS package
WORKDIR /source
COPY pyproject.toml README.md LICENSE ./
COPY scripts/build_widget.py scripts/
COPY agent/ agent/
COPY playground/pagehand_playground/ playground/pagehand_playground/
COPY --from=widget /source/agent/pagehand/static/ agent/pagehand/static/
RUN python -m venv /opt/pagehand && /opt/pagehand/bin/pip install --no-cache-dir .

FROM python:3.11-slim
RUN useradd --uid 10001 --create-home pagehand && install -d -o pagehand -m 700 /data
COPY --from=package /opt/pagehand /opt/pagehand
ENV PATH=/opt/pagehand/bin:$PATH \
    PAGEHAND_HOST=0.0.0.0 \
    PAGEHAND_STORE=sqlite:////data/pagehand.db
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=10s --start-period=30s \
    CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000); c.request('GET', '/healthz'); exit(c.getresponse().status != 200)"]
CMD ["pagehand", "serve"]
