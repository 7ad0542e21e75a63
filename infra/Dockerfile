# Build from the repository's root. EXTRAS=[train] adds Ray and PyTorch.
FROM python:3.11-slim
ARG EXTRAS=""
# KubeRay's health probes call wget.
RUN apt-get update && apt-get install -y --no-install-recommends ffmpeg wget && rm -rf /var/lib/apt/lists/*
WORKDIR /src
COPY . .
RUN pip install --no-cache-dir uv \
    && uv pip install --system --no-cache --compile-bytecode --constraints requirements.lock ".$EXTRAS" \
    && uv pip install --system --no-cache --no-deps resemblyzer==0.1.4 \
    && useradd --create-home monitor \
    && install -d -o monitor /state /home/monitor/.cache
USER monitor
WORKDIR /state
ENV DEBATEWATCH_HOME=/state
ENTRYPOINT ["debatewatch"]
