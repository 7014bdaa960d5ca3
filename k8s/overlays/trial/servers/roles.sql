-- Makes Veingate's database and its two roles. As a PostgreSQL administrator, with psql 15 or later:
--   COORDINATOR_PASSWORD=... MATCHER_PASSWORD=... psql -f roles.sql
\set ON_ERROR_STOP on
\getenv coordinator_password COORDINATOR_PASSWORD
\getenv matcher_password MATCHER_PASSWORD

CREATE ROLE veingate LOGIN PASSWORD :'coordinator_password';
CREATE ROLE veingate_matcher LOGIN PASSWORD :'matcher_password';
-- A hosted server's administrator is no superuser, and acts for a role only as its member.
GRANT veingate TO CURRENT_USER;
CREATE DATABASE veingate OWNER veingate ENCODING 'UTF8' TEMPLATE template0;

\connect veingate
SET ROLE veingate;
REVOKE ALL ON DATABASE veingate FROM PUBLIC;
GRANT CONNECT ON DATABASE veingate TO veingate_matcher;
-- This covers the tables of later versions too. The matcher's key opens nothing in them but templates.
ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO veingate_matcher;
