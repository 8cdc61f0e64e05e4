import org.archive.wayback.core.*;
import org.archive.wayback.exception.ResourceNotInArchiveException;
import org.archive.wayback.resourceindex.RemoteResourceIndex;
import org.archive.wayback.util.url.IdentityUrlCanonicalizer;

/** Arguments: a collection's URL, then URLs to look up. */
public class OpenWaybackClient {
    public static void main(String[] args) throws Exception {
        RemoteResourceIndex index = new RemoteResourceIndex();
        index.setSearchUrlBase(args[0]);
        index.setCanonicalizer(new IdentityUrlCanonicalizer());
        index.init();
        for (int at = 1; at < args.length; at++) {
            WaybackRequest request = new WaybackRequest();
            request.setRequestUrl(args[at].replace("*", ""));
            request.setReplayTimestamp("20200101000000");
            request.setResultsPerPage(100);
            if (args[at].endsWith("*")) request.setUrlQueryRequest();
            else request.setReplayRequest();
            try {
                SearchResults results = index.query(request);
                if (results instanceof UrlSearchResults) {
                    System.out.println(results.getReturnedCount() + " URLs");
                    continue;
                }
                for (CaptureSearchResult one : ((CaptureSearchResults) results).getResults()) {
                    System.out.println(one.getCaptureTimestamp() + " " + one.getFile() + " " + one.getOffset());
                }
            } catch (ResourceNotInArchiveException absent) {
                System.out.println("not in archive");
            }
        }
    }
}
