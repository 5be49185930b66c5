FROM node:26-slim AS build
WORKDIR /opt/pinnace
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY tsconfig.json ./
COPY scripts scripts
COPY src src
RUN npm run build && npm prune --omit=dev --ignore-scripts

FROM node:26-slim
WORKDIR /opt/pinnace
COPY package.json LICENSE NOTICE ./
COPY --from=build /opt/pinnace/node_modules node_modules
COPY --from=build /opt/pinnace/dist dist
RUN ln -s /opt/pinnace/dist/pinnace.js /usr/local/bin/pinnace && ln -s pinnace /usr/local/bin/kube-apiserver
USER 1000
EXPOSE 6443
ENTRYPOINT ["pinnace"]
