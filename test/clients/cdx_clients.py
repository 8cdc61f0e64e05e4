"""Arguments: a client's name and a collection's URL. Most default to archive.org, so the address is set first."""
import json
import sys

SITE = 'many.test/*'


def wayback(base):
    import wayback
    wayback._client.CDX_SEARCH_URL = base + '/wayback'
    session = wayback.WaybackSession(search_calls_per_second=0)
    return [record.url for record in wayback.WaybackClient(session).search(SITE, limit=7000)]


def waybackpy(base):
    from waybackpy import WaybackMachineCDXServerAPI
    listing, single = WaybackMachineCDXServerAPI(SITE, limit=7000), WaybackMachineCDXServerAPI('a.test')
    listing.endpoint = single.endpoint = base + '/wayback'
    assert single.near(year=2021, month=12).timestamp == '20220101000000'
    return [snapshot.original for snapshot in listing.snapshots()]


def cdx_toolkit(base):
    import cdx_toolkit
    cdx_toolkit.myrequests.retry_info['default']['minimum_interval'] = 0
    pywb, wayback = (cdx_toolkit.CDXFetcher(source=base + dialect) for dialect in ('/pywb', '/wayback'))
    assert [row['timestamp'] for row in pywb.get('a.test', filter=['=mime:warc/revisit'])] == ['20220101000000']
    urls = [row['url'] for row in pywb.iter(SITE, limit=100000)]
    assert urls == [row['url'] for row in wayback.iter(SITE, limit=100000)]
    return urls


def warcprox(base):
    from warcprox.dedup import CdxServerDedup
    dedup = CdxServerDedup(cdx_url=base)
    return [dedup.lookup(digest, url) for digest in sys.argv[3:] for url in ('http://a.test/', 'http://new.test/')]


print(json.dumps(globals()[sys.argv[1]](sys.argv[2]), default=bytes.decode))
