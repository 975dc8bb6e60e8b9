FROM python:3.11-slim

COPY . /source
# The default torch for Linux is a CUDA build of several gigabytes. The image's own pip is too old for the index
# that has the small one.
RUN pip install --no-cache-dir --upgrade 'pip>=25' \
 && pip install --no-cache-dir --constraint /source/constraints.txt --index-url https://download.pytorch.org/whl/cpu torch \
 && pip install --no-cache-dir --constraint /source/constraints.txt '/source[postgres]' \
 && rm -r /source \
 && useradd --create-home --uid 1000 analyst \
 && install -d -o analyst /data

USER analyst
WORKDIR /home/analyst
ENV TREE_OR_NOT_HOME=/data NUMBA_CACHE_DIR=/home/analyst/.cache/numba
# Compiles the kernels. On another kind of processor they are compiled again at the first start.
RUN python -c 'from ndt_core.analysis.analyze import warm_up; warm_up()'

VOLUME /data
EXPOSE 8501
HEALTHCHECK CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8501/_stcore/health')"]
CMD ["tree-or-not", "serve", "--host", "0.0.0.0", "--port", "8501"]
