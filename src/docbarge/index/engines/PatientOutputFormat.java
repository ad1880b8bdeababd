package docbarge;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.RecordWriter;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.elasticsearch.hadoop.handler.EsHadoopAbortHandlerException;
import org.elasticsearch.hadoop.handler.HandlerResult;
import org.elasticsearch.hadoop.mr.EsOutputFormat;
import org.elasticsearch.hadoop.rest.EsHadoopNoNodesLeftException;
import org.elasticsearch.hadoop.rest.bulk.handler.BulkWriteErrorHandler;
import org.elasticsearch.hadoop.rest.bulk.handler.BulkWriteFailure;
import org.elasticsearch.hadoop.rest.bulk.handler.DelayableErrorCollector;

/**
 * elasticsearch-hadoop's output format, with two faults fixed. The connector fails a task when a whole
 * request gets 429 or 413, and it puts the request, and so the documents' text, in its exceptions, which
 * Spark copies to its logs, its UI and its event log.
 *
 * After a change, run scripts/build_spark_jar.py.
 */
@SuppressWarnings({"rawtypes", "unchecked"})
public class PatientOutputFormat extends EsOutputFormat {
    private static final int BULK_BYTES = 5 << 20;
    private static final int BULK_DOCUMENTS = 2000;
    private static final long PATIENCE_MILLIS = 300_000;
    private static final long FIRST_PATIENCE_MILLIS = 30_000;
    private static final int RESETS = 3;
    private static final Pattern FATAL = Pattern.compile(
        "blocked by: \\[(?!SERVICE_UNAVAILABLE)|security_exception|index_(not_found|closed)|\\[40[13]\\||SSLHandshake");
    private static final Pattern LIMIT = Pattern.compile(
        "(?:max_(?:coordinating|primary|operation)\\w*_bytes=|allowed limit of \\[)(\\d+)");
    private static final Pattern RESERVED = Pattern.compile("primary_operation_bytes=(\\d+)");

    static {
        HostCheckingTls.register();
    }

    /** Passes over a document that the server finds malformed. Whoever checks the index afterwards names it. */
    public static class Refusals extends BulkWriteErrorHandler {
        @Override
        public HandlerResult onError(BulkWriteFailure failure, DelayableErrorCollector<byte[]> collector) {
            String reason = String.valueOf(failure.getException().getMessage());
            if (failure.getResponseCode() == 400 && !FATAL.matcher(reason).find()) {
                return HandlerResult.HANDLED;
            }
            throw new EsHadoopAbortHandlerException(reason);
        }
    }

    @Override
    public RecordWriter getRecordWriter(TaskAttemptContext context) {
        return new Writer(context);
    }

    private class Writer extends RecordWriter<Object, Text> {
        private final TaskAttemptContext context;
        private final List<Text> batch = new ArrayList<>();
        private long bytes;
        private long patience = FIRST_PATIENCE_MILLIS;

        Writer(TaskAttemptContext context) {
            this.context = context;
        }

        @Override
        public void write(Object key, Text document) throws IOException {
            if (bytes + document.getLength() > BULK_BYTES || batch.size() == BULK_DOCUMENTS) {
                close(context);
            }
            batch.add(new Text(document));
            bytes += document.getLength();
        }

        @Override
        public void close(TaskAttemptContext ignored) throws IOException {
            List<Text> documents = new ArrayList<>(batch);
            batch.clear();
            bytes = 0;
            deliver(documents);
        }

        private void deliver(List<Text> documents) throws IOException {
            long size = documents.stream().mapToLong(document -> document.getLength() + 60).sum();
            long waited = 0;
            int resets = 0;
            while (!documents.isEmpty()) {
                try {
                    send(documents);
                    patience = PATIENCE_MILLIS;
                    return;
                } catch (RuntimeException error) {
                    String why = withoutDocuments(error);
                    // The connector wraps a failure to connect, so a bare one broke the bulk itself.
                    resets = error instanceof EsHadoopNoNodesLeftException ? resets + 1 : 0;
                    if (resets == RESETS || isTooLarge(why, size)) {
                        split(documents);
                        return;
                    }
                    if (why.contains("rejected_execution") || why.contains("circuit_breaking")) {
                        patience = PATIENCE_MILLIS;
                    }
                    if (FATAL.matcher(why).find() || waited > patience) {
                        throw new IOException("Elasticsearch failed: " + why);
                    }
                    waited += pause(Math.min(10_000, 200 + waited));
                }
            }
        }

        /** A single document that is too large is passed over, like a malformed one. */
        private void split(List<Text> documents) throws IOException {
            if (documents.size() > 1) {
                deliver(documents.subList(0, documents.size() / 2));
                deliver(documents.subList(documents.size() / 2, documents.size()));
            }
        }

        private void send(List<Text> documents) throws IOException {
            RecordWriter connector = PatientOutputFormat.super.getRecordWriter(context);
            try {
                try {
                    for (Text document : documents) {
                        connector.write(null, document);
                    }
                } finally {
                    connector.close(context);
                }
            } catch (InterruptedException interrupted) {
                throw new InterruptedIOException();
            }
        }
    }

    /** Elasticsearch 9 reserves more than a request's size. The driver tries again whatever is passed over here. */
    private static boolean isTooLarge(String why, long size) {
        Matcher limit = LIMIT.matcher(why);
        Matcher reserved = RESERVED.matcher(why);
        long needed = size + (reserved.find() ? Long.parseLong(reserved.group(1)) : 0);
        return why.contains("[413|") || limit.find() && needed > Long.parseLong(limit.group(1));
    }

    private static long pause(long millis) throws IOException {
        long chosen = (long) (millis * (0.5 + Math.random() / 2));
        try {
            Thread.sleep(chosen);
        } catch (InterruptedException interrupted) {
            throw new InterruptedIOException();
        }
        return chosen;
    }

    /** The connector appends requests and documents as lines of JSON, or after "fragment". */
    private static String withoutDocuments(Throwable error) {
        StringBuilder why = new StringBuilder();
        for (Throwable cause = error; cause != null; cause = cause.getCause()) {
            why.append(cause.toString().split("\n\\s*\\{|fragment\\[|Preview of field", 2)[0]).append(' ');
        }
        return why.toString().replaceAll("\\s+", " ");
    }
}
