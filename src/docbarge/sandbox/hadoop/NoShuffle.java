package docbarge;

import java.nio.ByteBuffer;
import org.apache.hadoop.yarn.server.api.ApplicationInitializationContext;
import org.apache.hadoop.yarn.server.api.ApplicationTerminationContext;
import org.apache.hadoop.yarn.server.api.AuxiliaryService;

/**
 * Stands in for the shuffle service, which always listens on every interface. MapReduce asks for that
 * service's port even when a job has no reducer to use it.
 */
public class NoShuffle extends AuxiliaryService {
    public NoShuffle() {
        super("mapreduce_shuffle");
    }

    /** Port 0, at which nothing can listen. */
    @Override
    public ByteBuffer getMetaData() {
        return ByteBuffer.allocate(Integer.BYTES);
    }

    @Override
    public void initializeApplication(ApplicationInitializationContext context) {}

    @Override
    public void stopApplication(ApplicationTerminationContext context) {}
}
