import java.util.Map;
import org.archive.modules.CrawlURI;
import org.archive.modules.recrawl.wbm.WbmPersistLoadProcessor;
import org.archive.net.UURIFactory;

/** Arguments: a collection's URL, then URLs to look up. */
public class HeritrixClient extends WbmPersistLoadProcessor {
    public static void main(String[] args) throws Exception {
        HeritrixClient client = new HeritrixClient();
        client.setQueryURL(args[0] + "?url=$u&limit=-1");
        for (int at = 1; at < args.length; at++) {
            CrawlURI uri = new CrawlURI(UURIFactory.getInstance(args[at]));
            client.innerProcessResult(uri);
            Map<String, Object>[] history = uri.getFetchHistory();
            System.out.println(history == null ? "unseen" : history[0].get("content-digest"));
        }
        System.exit(0);
    }
}
