-- Index records from Pig. elasticsearch-hadoop has no Pig support for Elasticsearch 8, so each task streams
-- its records through `docbarge index -`, which must be installed wherever tasks run. Credentials come from
-- the DOCBARGE_ES_* variables there.
--
--   pig -p records=/records -p url=https://es1.example.org:9200 -p report=/report indexing.pig

%default index docs

SET mapreduce.map.speculative false;
-- Pig would ship a command that it finds by name, and without its environment. It never ships env.
DEFINE send `env docbarge index - --es-url $url --index $index`;

-- With no schema, rows of three and of four columns both pass whole. Add any FILTER here.
records = LOAD '$records' USING PigStorage('\t');
summaries = STREAM records THROUGH send;
STORE summaries INTO '$report';
